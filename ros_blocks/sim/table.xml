<!-- A table whose top is z = 0 of the robot's base frame. world.py adds the cubes, and the camera's pose. -->
<mujoco model="ros_blocks">
  <compiler angle="radian" autolimits="true"/>
  <!-- A held cube creeps between the fingers unless the step is short and the contacts are stiff. -->
  <option timestep="0.001" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <statistic extent="1" center="0.35 0 0.1"/>
  <visual>
    <global offwidth="1280" offheight="960" azimuth="160" elevation="-30"/>
    <quality offsamples="0" shadowsize="2048" numslices="16" numstacks="6"/>
    <map znear="0.1" zfar="8"/>
    <headlight ambient="0.55 0.55 0.55" diffuse="0.15 0.15 0.15" specular="0 0 0"/>
  </visual>
  <asset>
    <texture type="skybox" builtin="flat" rgb1="0.86 0.88 0.91" rgb2="0.86 0.88 0.91" width="8" height="8"/>
  </asset>
  <default>
    <geom solref="0.0025 1" solimp="0.98 0.995 0.001" friction="0.7 0.005 0.0001"/>
  </default>
  <worldbody>
    <light directional="true" dir="-0.3 0.25 -0.9" pos="1.8 -1.3 5" diffuse="0.35 0.35 0.35" specular="0 0 0"/>
    <geom name="floor" type="plane" size="4 4 0.1" pos="0 0 -0.75" rgba="0.37 0.35 0.33 1"/>
    <geom name="table" type="box" size="0.45 0.5 0.02" pos="0.28 0 -0.02" rgba="0.67 0.66 0.64 1"/>
    <camera name="camera" fovy="47"/>
  </worldbody>
</mujoco>
