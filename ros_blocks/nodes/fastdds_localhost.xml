<?xml version="1.0" encoding="UTF-8"?>
<!-- A shared-memory segment that holds several clouds. It counts on the publisher's side. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>ros_blocks_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>ros_blocks_udp</transport_id>
      <type>UDPv4</type>
      <!-- Discovery comes in a burst, and what overflows is sent again only a second later. -->
      <receiveBufferSize>4194304</receiveBufferSize>
      <interfaceWhiteList>
        <address>127.0.0.1</address>
      </interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ros_blocks" is_default_profile="true">
    <rtps>
      <!-- A new process often misses the reply to its greeting, and waits for the next
           announcement. By default that takes up to 3 s, which is too long for a typed stop. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>100000000</nanosec></leaseAnnouncement>
          <!-- Until a killed reader's lease ends, writers keep making and removing its
               shared-memory port. A process that opens that port meanwhile can be left with a
               removed one, and never hears a cloud. So the lease ends before a node is respawned. -->
          <leaseDuration><sec>2</sec><nanosec>0</nanosec></leaseDuration>
        </discovery_config>
      </builtin>
      <userTransports>
        <transport_id>ros_blocks_shared_memory</transport_id>
        <transport_id>ros_blocks_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
