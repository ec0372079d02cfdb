"""Drives memview's real window: under Xvfb, through its accessibility tree, pointer and keys."""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Iterator

import gi  # type: ignore[import]
from harness.job import wait_until
from harness.paths import MEMVIEW, Word

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib  # type: ignore[import]  # noqa: E402

Widget = Any  # An Atspi.Accessible.


class Desktop:
    """A private display and session bus. The accessibility library allows one for each process."""

    def __init__(self, size: str = "1400x900") -> None:
        self._runtime = tempfile.TemporaryDirectory(prefix="memtrace-desktop-")
        self._servers: list[subprocess.Popen[str]] = []
        for name in "WAYLAND_DISPLAY", "AT_SPI_BUS_ADDRESS", "NO_AT_BRIDGE", "GSETTINGS_BACKEND":
            os.environ.pop(name, None)
        os.environ.update(XDG_RUNTIME_DIR=self._runtime.name, GTK_CSD="1",
                          GDK_BACKEND="x11", GIO_USE_VFS="local", GTK_USE_PORTAL="0")
        os.environ["DISPLAY"] = ":" + self._serve(
            *f"Xvfb -displayfd 1 -screen 0 {size}x24 -nolisten tcp -noreset".split())
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = self._serve(
            "dbus-daemon", "--session", "--nofork", "--print-address")
        # Starts the accessibility bus now: what starts during a test is killed with it.
        Atspi.get_desktop(0).get_child_count()

    def _serve(self, *command: str) -> str:
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  text=True)
        self._servers.append(server)
        assert server.stdout
        return server.stdout.readline().strip()

    def close(self) -> None:
        for server in reversed(self._servers):
            server.terminate()
            server.wait()
        self._runtime.cleanup()


def xdotool(*arguments: Word) -> str:
    return subprocess.run(["xdotool", *map(str, arguments)], check=True, timeout=30, text=True,
                          stdout=subprocess.PIPE).stdout


def showing(widget: Widget) -> Iterator[Widget]:
    """`widget` and all that shows in it, except for the cells of tables."""
    yield widget
    if widget.get_role_name() in ("tree table", "table"):
        return
    for index in range(widget.get_child_count()):
        child = widget.get_child_at_index(index)
        if child and child.get_state_set().contains(Atspi.StateType.SHOWING):
            yield from showing(child)


def settled_extents(widget: Widget) -> Any:
    """Where it is, once it has been laid out and a popover has stopped sliding."""
    def measure() -> Any:
        first = widget.get_extents(Atspi.CoordType.SCREEN)
        time.sleep(0.05)
        box = widget.get_extents(Atspi.CoordType.SCREEN)
        is_still = (box.x, box.y) == (first.x, first.y)
        return box if is_still and box.width > 1 and box.x >= 0 else None

    return wait_until(measure, "a place on the screen")


class Window:
    def __init__(self, *arguments: Word, theme: str = "Adwaita") -> None:
        self.process = subprocess.Popen(
            [MEMVIEW, *map(str, arguments)], stdin=subprocess.DEVNULL,
            env={**os.environ, "G_DEBUG": "fatal-criticals", "GTK_THEME": theme})
        self._application: Widget = wait_until(self._find_application, "the window")
        found = xdotool("search", "--sync", "--onlyvisible", "--pid", self.process.pid)
        self._id = found.split()[0]
        xdotool("mousemove", 9999, 9999, "windowfocus", self._id)

    def _find_application(self) -> Widget:
        assert self.process.poll() is None, "memview has ended"
        desktop = Atspi.get_desktop(0)
        for index in range(desktop.get_child_count()):
            try:
                application = desktop.get_child_at_index(index)
                if application and application.get_process_id() == self.process.pid:
                    return application if application.get_child_count() else None
            except GLib.Error:
                continue  # An earlier window is going away.
        return None

    def _look_for(self, text: str, role: str, within: str = "") -> list[Widget]:
        assert self.process.poll() is None, "memview has ended"
        try:
            tops = [self._application] if not within else [
                widget for widget in showing(self._application)
                if within in (widget.get_name(), widget.get_role_name())]
            return [widget for top in tops for widget in showing(top)
                    if text in (widget.get_name() or "") and role in widget.get_role_name()]
        except GLib.Error:
            return []  # It changed meanwhile.

    def find(self, text: str, role: str = "label", within: str = "") -> Widget:
        """Waits for a widget whose name contains `text`, and prefers the shortest such name.
        `within` is the name or role of one around it."""
        found = wait_until(lambda: self._look_for(text, role, within), f"{role} {text!r}")
        return min(found, key=lambda widget: len(widget.get_name() or ""))

    def shows(self, text: str, role: str = "label") -> bool:
        return bool(self._look_for(text, role))

    def text(self, part: str) -> str:
        """The whole text of the label that contains `part`."""
        return str(self.find(part).get_name())

    def click(self, name: str, role: str = "button", within: str = "") -> None:
        self.click_on(self.find(name, role, within))

    def click_on(self, widget: Widget, x: float = 0.5, y: int | None = None,
                 how: tuple[Word, ...] = (1,)) -> None:
        """At a fraction of its width, and `y` pixels down. `how` is for xdotool's click."""
        box = settled_extents(widget)
        xdotool("mousemove", box.x + int(box.width * x), box.y + (y or box.height // 2),
                "click", *how)

    def pick(self, item: str) -> None:
        """Activates an item of the context menu that is open."""
        self.click_on(self.find(item, "menu item"))

    def choose(self, item: str) -> None:
        """Picks `item` in the combo box that has it."""
        def pick() -> bool:
            for box in self._look_for("", "combo box"):
                menu = box.get_child_at_index(0)
                for index in range(menu.get_child_count()):
                    if menu.get_child_at_index(index).get_name() == item:
                        return bool(Atspi.Selection.select_child(box, index))
            return False

        wait_until(pick, f"the choice {item!r}")

    def set_text(self, name: str, text: str) -> Widget:
        entry = self.find(name, "text")
        Atspi.EditableText.set_text_contents(entry, text)
        return entry

    def fill(self, name: str, text: str) -> None:
        """Replaces the text of an entry, and presses Enter in it."""
        Atspi.Action.do_action(self.set_text(name, text), 0)

    def choose_file(self, path: Path, opens: bool = False) -> None:
        """Answers the file chooser."""
        chooser = self.find("", "file chooser")
        if opens:
            self.focus(chooser.get_name())
            self.press("ctrl+l")
        entry = wait_until(lambda: [widget for widget in showing(chooser)
                                    if widget.get_role_name() == "text"], "the name's entry")[0]
        Atspi.EditableText.set_text_contents(entry, str(path))

        def is_accepted() -> bool:
            if not self.shows("", "file chooser"):
                return True
            with contextlib.suppress(GLib.Error):
                Atspi.Action.do_action(entry, 0)
            return False

        wait_until(is_accepted, "the chooser to close")
        self.focus()

    def focus(self, title: str = "") -> None:
        """With no window manager, nothing else moves the keyboard to a dialog or back."""
        found = title and xdotool("search", "--sync", "--onlyvisible", "--name", title)
        xdotool("windowfocus", "--sync", found.split()[-1] if found else self._id)

    def press(self, *keys: str) -> None:
        xdotool("key", *keys)

    def hold(self, key: str, action: Callable[[], None]) -> None:
        xdotool("keydown", key)
        try:
            action()
        finally:
            xdotool("keyup", key)

    def drag(self, widget: Widget, start: float, end: float) -> None:
        """Drags between two fractions of a widget's width."""
        box = settled_extents(widget)
        y = box.y + box.height // 2
        xdotool("mousemove", box.x + int(box.width * start), y, "mousedown", 1,
                "mousemove", box.x + int(box.width * end), y, "sleep", "0.1", "mouseup", 1)

    def rows(self, name: str, *columns: str) -> list[tuple[str, ...]]:
        """The texts in some columns of a table; none if it is just being replaced."""
        table = self.find(name, "table")
        try:
            titles = [table.get_column_description(index) for index in range(table.get_n_columns())]
            places = [titles.index(column) for column in columns]
            return [tuple(table.get_accessible_at(row, place).get_name() for place in places)
                    for row in range(table.get_n_rows())]
        except (GLib.Error, AttributeError, ValueError):
            return []

    def expect_rows(self, name: str, columns: str, rows: list[tuple[str, ...]]) -> None:
        with contextlib.suppress(Exception):
            wait_until(lambda: self.rows(name, *columns.split()) == rows, "the rows")
        assert self.rows(name, *columns.split()) == rows

    def selected(self, name: str) -> list[str]:
        """The cells of a table's selected row."""
        table = self.find(name, "table")
        try:
            return [table.get_accessible_at(row, column).get_name()
                    for row in table.get_selected_rows() for column in range(table.get_n_columns())]
        except (GLib.Error, AttributeError):
            return []

    def click_row(self, name: str, row: int, how: tuple[Word, ...] = (1,)) -> None:
        table = self.find(name, "table")
        wait_until(lambda: bool(table.get_n_rows() > row), "the row")
        self.click_on(table.get_accessible_at(row, 0), how=how)

    def resize(self, width: int, height: int) -> None:
        xdotool("windowsize", "--sync", self._id, width, height)

    def screenshot(self, path: Path) -> None:
        subprocess.run(["import", "-screen", "-window", self._id, path], check=True, timeout=30)

    def close(self) -> int:
        """Closes it as a user would, and returns the exit status."""
        try:
            xdotool("windowfocus", "--sync", self._id, "key", "ctrl+q")
            return self.process.wait(30)
        finally:
            self.process.kill()
