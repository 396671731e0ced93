<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    The service as a whole. On `/org/gpucompute/Service1`. Arguments, rules and verdicts are as in `Policy1`. Methods
    that need the list of devices wait until the drivers have been probed. Those that answer with an `id` end with
    `Compute1.JobFinished`, report `JobProgress`, and can be cancelled.
  -->
  <interface name="org.gpucompute.Manager1">
    <!-- Looks for devices again, unless it has just done so, and answers once every driver has been probed or given up on. -->
    <method name="WaitUntilProbed"/>
    <!--
      Everything for one screen: `version`, `mode`, `pid`, `state_directory`, `cache_directory`, `jobs` (the caller's
      open ones), `devices` and `drivers` as below, `rules`, `verdicts` (those that keep something off a device),
      `review` (the rules whose driver or module has changed), `refused_modules` (each with `name`, `file` and `message`)
      and `problems` (`as`: damaged state files and the like).
    -->
    <method name="GetStatus">
      <arg name="status" type="a{sv}" direction="out"/>
    </method>
    <!--
      `cpu`, then the OpenCL devices in order of preference. Each has `path` and the properties of `Device1` in lower
      case with underscores (`id`, `name`, `backend`, `health`, `memory_in_use`, ...), and where known `platform`,
      `opencl_version`, `max_allocation`, `build_options`, `pci`, `threads` and `instruction_set`.
    -->
    <method name="ListDevices">
      <arg name="devices" type="aa{sv}" direction="out"/>
    </method>
    <!--
      One entry per ICD file: `icd`, `library`, `platforms` (`as`), `devices` (`as`: ids), `state` (`ok`, `no-device`,
      `duplicate` if another file offers the same devices, `failed`, `crashed`, `hung`) and, for a fault, `message`.
    -->
    <method name="ListDrivers">
      <arg name="drivers" type="aa{sv}" direction="out"/>
    </method>
    <!-- A module's declaration, by any of its names: the properties of `Module1` in lower case, `cases`, `file` and `built_in`. -->
    <method name="DescribeModule">
      <arg name="module" type="s" direction="in"/>
      <arg name="declaration" type="a{sv}" direction="out"/>
    </method>
    <!--
      Tests modules (all, if none is named) against `cpu`, whatever rules and verdicts say, and records the verdicts.
      The report has `results`: `module`, `device`, `ok` (`b`), `ms`, and either `cached` and `cases`, or `reason`,
      `message` and perhaps `mismatch`.
    -->
    <method name="Verify">
      <arg name="modules" type="as" direction="in"/>
      <arg name="device" type="s" direction="in"/>
      <arg name="id" type="t" direction="out"/>
    </method>
    <!-- Compiles and runs a trivial kernel on each device. `results` are those of `Verify`, without `module`. -->
    <method name="CheckDevices">
      <arg name="device" type="s" direction="in"/>
      <arg name="id" type="t" direction="out"/>
    </method>
    <!--
      Compiles the modules that are neither disabled nor quarantined, and tests those that are untested, so that no job
      has to wait. `results` are those of `Verify`.
    -->
    <method name="WarmCache">
      <arg name="modules" type="as" direction="in"/>
      <arg name="device" type="s" direction="in"/>
      <arg name="id" type="t" direction="out"/>
    </method>
    <!-- The compiled kernels: `limit` in bytes, and `entries` with `module`, `device`, `bytes` and `used` (a time). -->
    <method name="ListCache">
      <arg name="device" type="s" direction="in"/>
      <arg name="cache" type="a{sv}" direction="out"/>
    </method>
    <!-- Answers with `removed`, a count. The system service asks polkit for `org.gpucompute.clear-cache`. -->
    <method name="ClearCache">
      <arg name="device" type="s" direction="in"/>
      <arg name="outcome" type="a{sv}" direction="out"/>
    </method>
    <!--
      A module's cell on each OpenCL device, with `module`, `driver`, `build_options` and `files`: the names of the
      evidence that a failed build or test left. These are `program.cl` and `build.log`, `expected.pfm` and `got.pfm`,
      and `reproduce.c` and `launch.bin`. They hold no client's pixels.
    -->
    <method name="GetLog">
      <arg name="module" type="s" direction="in"/>
      <arg name="device" type="s" direction="in"/>
      <arg name="logs" type="aa{sv}" direction="out"/>
    </method>
    <!-- Opens one of the `files` of `GetLog` for reading. -->
    <method name="OpenEvidence">
      <arg name="module" type="s" direction="in"/>
      <arg name="device" type="s" direction="in"/>
      <arg name="file" type="s" direction="in"/>
      <arg name="fd" type="h" direction="out"/>
    </method>
    <!-- The release. -->
    <property name="Version" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <!-- `system`, `session` or `private`. -->
    <property name="Mode" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
  </interface>
</node>
