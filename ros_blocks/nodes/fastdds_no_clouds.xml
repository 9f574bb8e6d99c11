<?xml version="1.0" encoding="UTF-8"?>
<!-- For a node that reads no cloud: it listens by UDP alone. One that takes over a killed process's
     shared-memory port sometimes hears nothing on it, for good, though its heartbeat goes out. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="ros_blocks" is_default_profile="true">
    <rtps>
      <!-- As in fastdds.xml. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>100000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
      <listenSocketBufferSize>4194304</listenSocketBufferSize>
      <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
    </rtps>
  </participant>
</profiles>
