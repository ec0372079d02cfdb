<?xml version="1.0" encoding="UTF-8"?>
<!-- AppStream insists on a domain, and the project has none: example.org is a placeholder. -->
<component type="desktop-application">
  <id>org.example.memview</id>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <name>memview</name>
  <summary>See where a program’s memory goes</summary>
  <summary xml:lang="de">Sehen, wo der Speicher eines Programms bleibt</summary>
  <summary xml:lang="zh-CN">查看程序的内存去向</summary>
  <description>
    <p>
      The desktop side of memtrace, a heap profiler for embedded Linux. It connects to a device or
      opens a capture, and shows leaks, steady growth, the peak and CPU time by call stack, with
      names from the unstripped files on your machine.
    </p>
  </description>
  <launchable type="desktop-id">memview.desktop</launchable>
  <url type="homepage">https://example.org/memtrace</url>
  <developer_name>The memtrace authors</developer_name>
  <provides>
    <binary>memview</binary>
    <mediatype>application/x-memtrace</mediatype>
  </provides>
  <translation type="gettext">memtrace</translation>
  <content_rating type="oars-1.1"/>
</component>
