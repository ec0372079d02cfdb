"""Usage: drag_source.py URI. A small window at the right, from which that file can be dragged."""

import sys

import gi  # type: ignore[import]

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, Gtk  # type: ignore[import]  # noqa: E402

window = Gtk.Window(title="Drag source", default_width=80, default_height=80, decorated=False)
window.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
window.drag_source_add_uri_targets()
window.connect("drag-data-get", lambda _, __, data, *___: data.set_uris([sys.argv[1]]))
window.move(1300, 0)
window.show()
Gtk.main()
