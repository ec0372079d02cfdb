<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-memtrace">
    <comment>memtrace capture</comment>
    <comment xml:lang="de">memtrace-Aufzeichnung</comment>
    <comment xml:lang="zh_CN">memtrace 捕获文件</comment>
    <icon name="memview"/>
    <magic priority="60">
      <match type="string" offset="0" value="\x89MTRACE\n"/>
    </magic>
    <glob pattern="*.memtrace"/>
  </mime-type>
</mime-info>
