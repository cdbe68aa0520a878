<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-otf2">
    <comment>OTF2 trace</comment>
    <glob pattern="*.otf2"/>
  </mime-type>
</mime-info>
