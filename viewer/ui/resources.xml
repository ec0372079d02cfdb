<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/memview">
    <file>call-tree.ui</file>
    <file>capture-page.ui</file>
    <file>connect-dialog.ui</file>
    <file>problem-bar.ui</file>
    <file>status-page.ui</file>
    <file>window.ui</file>
    <file>style.css</file>
  </gresource>
</gresources>
