<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="memtrace">
  <schema id="memtrace.memview" path="/memtrace/memview/">
    <key name="window-size" type="(ii)">
      <default>(1280, 800)</default>
      <summary>The window’s width and height</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether the window is maximized</summary>
    </key>
    <key name="side-pane" type="b">
      <default>true</default>
      <summary>Whether the stack and source are shown</summary>
    </key>
    <key name="dark" type="b">
      <default>false</default>
      <summary>Whether to use the theme’s dark variant, whatever the desktop does</summary>
    </key>
    <key name="recent-files" type="as">
      <default>[]</default>
      <summary>The URIs of the captures that were opened last</summary>
    </key>
    <key name="symbol-paths" type="a{s(sasas)}">
      <default>{}</default>
      <summary>The sysroot, debug folders and source maps of each device, and under an empty name those for files</summary>
    </key>
    <key name="fold-wrappers" type="b">
      <default>true</default>
      <summary>Whether well-known allocation wrappers are charged to their callers</summary>
    </key>
    <key name="wrappers" type="s">
      <default>''</default>
      <summary>More functions to charge to their callers, one a line</summary>
    </key>
    <key name="suppressed" type="s">
      <default>''</default>
      <summary>Patterns of leaks to hide, one a line</summary>
    </key>
    <key name="editor" type="s">
      <default>''</default>
      <summary>The command that opens a source file, with %f for the file and %l for the line</summary>
    </key>
    <key name="sampled-events" type="s">
      <default>'cpu'</default>
      <summary>The events to sample, separated by commas</summary>
    </key>
    <key name="sampling-rate" type="i">
      <range min="1" max="10000"/>
      <default>997</default>
      <summary>Samples per second</summary>
    </key>
    <key name="last-command" type="s">
      <default>''</default>
      <summary>The local program that was run last</summary>
    </key>
  </schema>
</schemalist>
