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
      <interfaceWhiteList>
        <address>127.0.0.1</address>
      </interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ros_blocks" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>ros_blocks_shared_memory</transport_id>
        <transport_id>ros_blocks_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
