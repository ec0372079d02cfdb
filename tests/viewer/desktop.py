"""Drives memview's real window: under Xvfb, through its accessibility tree, pointer and keys."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator

import gi  # type: ignore[import]
from harness.job import wait_until
from harness.paths import MEMVIEW, Word

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib  # type: ignore[import]  # noqa: E402

Widget = Any  # An Atspi.Accessible.


class Desktop:
    """A private display and session bus. The accessibility library allows one for each process."""

    def __init__(self) -> None:
        self._runtime = tempfile.TemporaryDirectory(prefix="memtrace-desktop-")
        self._servers: list[subprocess.Popen[str]] = []
        for name in "WAYLAND_DISPLAY", "AT_SPI_BUS_ADDRESS", "NO_AT_BRIDGE":
            os.environ.pop(name, None)
        os.environ.update(XDG_RUNTIME_DIR=self._runtime.name, GSETTINGS_BACKEND="memory",
                          GDK_BACKEND="x11", GIO_USE_VFS="local", GTK_USE_PORTAL="0")
        os.environ["DISPLAY"] = ":" + self._serve(
            *"Xvfb -displayfd 1 -screen 0 1280x800x24 -nolisten tcp -noreset".split())
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = self._serve(
            "dbus-daemon", "--session", "--nofork", "--print-address")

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


class Window:
    def __init__(self, *arguments: Word, theme: str = "Adwaita") -> None:
        self.process = subprocess.Popen(
            [MEMVIEW, *map(str, arguments)], stdin=subprocess.DEVNULL,
            env={**os.environ, "G_DEBUG": "fatal-criticals", "GTK_THEME": theme})
        self._application: Widget = wait_until(self._find_application, "the window")
        found = xdotool("search", "--sync", "--onlyvisible", "--pid", self.process.pid)
        self._id = found.split()[0]
        xdotool("mousemove", 1279, 799, "windowfocus", self._id)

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

    def _look_for(self, text: str, role: str) -> list[Widget]:
        assert self.process.poll() is None, "memview has ended"
        try:
            return [widget for widget in showing(self._application)
                    if text in (widget.get_name() or "") and role in widget.get_role_name()]
        except GLib.Error:
            return []  # It changed meanwhile.

    def find(self, text: str, role: str = "label") -> Widget:
        """Waits for a widget to show whose name contains `text`."""
        return wait_until(lambda: self._look_for(text, role), f"{role} {text!r}", 30)[0]

    def shows(self, text: str, role: str = "label") -> bool:
        return bool(self._look_for(text, role))

    def text(self, part: str) -> str:
        """The whole text of the label that contains `part`."""
        return str(self.find(part).get_name())

    def click(self, name: str) -> None:
        self.click_on(self.find(name, "button"))

    def click_on(self, widget: Widget) -> None:
        box = widget.get_extents(Atspi.CoordType.SCREEN)
        xdotool("mousemove", box.x + box.width // 2, box.y + box.height // 2, "click", 1)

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

    def fill(self, text: str) -> None:
        """Replaces the text of the one entry that shows, and presses Enter in it."""
        entry = wait_until(lambda: self._look_for("", "text"), "an entry")[0]
        Atspi.EditableText.set_text_contents(entry, text)
        Atspi.Action.do_action(entry, 0)

    def press(self, *keys: str) -> None:
        xdotool("key", *keys)

    def drag(self, widget: Widget, start: float, end: float) -> None:
        """Drags between two fractions of a widget's width."""
        box = widget.get_extents(Atspi.CoordType.SCREEN)
        y = box.y + box.height // 2
        xdotool("mousemove", box.x + int(box.width * start), y, "mousedown", 1,
                "mousemove", box.x + int(box.width * end), y, "sleep", "0.1", "mouseup", 1)

    def rows(self) -> list[list[str]]:
        """The call tree's open rows: total, share, self, function and location."""
        table = self.find("Call tree", "tree table")

        def read() -> list[list[str]]:
            try:
                return [[table.get_accessible_at(row, column).get_name() for column in range(5)]
                        for row in range(table.get_n_rows())]
            except (GLib.Error, AttributeError):
                return []  # A live tree was replaced meanwhile.

        return wait_until(read, "the rows")

    def select_row(self, row: int) -> None:
        self.click_on(self.find("Call tree", "tree table").get_accessible_at(row, 0))

    def resize(self, width: int, height: int) -> None:
        xdotool("windowsize", "--sync", self._id, width, height)

    def screenshot(self, path: Path) -> None:
        subprocess.run(["import", "-screen", "-window", self._id, path], check=True, timeout=30)

    def close(self) -> int:
        """Closes it as a user would, and returns the exit status."""
        try:
            xdotool("windowfocus", self._id, "key", "ctrl+q")
            return self.process.wait(30)
        finally:
            self.process.kill()
