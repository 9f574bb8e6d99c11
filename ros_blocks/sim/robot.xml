<!-- A six-joint arm with a two-finger gripper. -->
<mujoco model="ros_blocks">
  <include file="table.xml"/>
  <default>
    <default class="arm">
      <joint armature="0.3" damping="2" range="-5.5 5.5"/>
      <!-- The links touch the cubes and the table, but not each other. -->
      <geom type="capsule" rgba="0.82 0.84 0.87 1" density="700" contype="2" conaffinity="1"/>
      <!-- Without smoothing, each new pose target would jolt the cube out of the fingers. -->
      <position kp="20000" kv="260" timeconst="0.006" forcerange="-200 200"/>
      <default class="hub"><geom type="cylinder" rgba="0.2 0.24 0.3 1"/></default>
      <default class="finger">
        <joint type="slide" range="0 0.032" armature="0.3" damping="25"/>
        <geom type="box" size="0.008 0.003 0.04" rgba="0.2 0.24 0.3 1" condim="4" friction="1.2 0.01 0.0001"/>
      </default>
    </default>
  </default>
  <worldbody>
    <geom type="cylinder" size="0.07 0.03" pos="0 0 0.03" rgba="0.2 0.24 0.3 1"/>
    <body childclass="arm" gravcomp="1">
      <joint name="waist" axis="0 0 1"/>
      <geom fromto="0 0 0.11 0 0 0.2" size="0.045"/>
      <body pos="0 0 0.2" gravcomp="1">
        <joint name="shoulder" axis="0 1 0"/>
        <geom class="hub" fromto="0 -0.055 0 0 0.055 0" size="0.052"/>
        <geom fromto="0 0 0 0 0 0.39" size="0.036"/>
        <body pos="0 0 0.39" gravcomp="1">
          <joint name="elbow" axis="0 1 0"/>
          <geom class="hub" fromto="0 -0.045 0 0 0.045 0" size="0.042"/>
          <geom fromto="0 0 0 0 0 0.25" size="0.028"/>
          <body pos="0 0 0.25" gravcomp="1">
            <joint name="forearm" axis="0 0 1"/>
            <geom fromto="0 0 0 0 0 0.14" size="0.024"/>
            <body pos="0 0 0.14" gravcomp="1">
              <joint name="wrist" axis="0 1 0"/>
              <geom class="hub" fromto="0 -0.03 0 0 0.03 0" size="0.028"/>
              <geom fromto="0 0 0 0 0 0.07" size="0.02"/>
              <body pos="0 0 0.09" gravcomp="1">
                <joint name="flange" axis="0 0 1"/>
                <site name="tool0"/>
                <geom type="box" size="0.018 0.04 0.014" pos="0 0 0.014"/>
                <!-- The fingers end 8 mm beyond the point between them, which is 0.1 m from tool0. -->
                <body name="left_finger" pos="0 0.003 0.068" gravcomp="1">
                  <joint name="left_finger" class="finger" axis="0 1 0"/>
                  <geom class="finger"/>
                </body>
                <body name="right_finger" pos="0 -0.003 0.068" gravcomp="1">
                  <joint name="right_finger" class="finger" axis="0 -1 0"/>
                  <geom class="finger"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <!-- One motor works both fingers. -->
  <equality><joint joint1="left_finger" joint2="right_finger" solref="0.005 1"/></equality>
  <tendon>
    <fixed name="opening"><joint joint="left_finger" coef="1"/><joint joint="right_finger" coef="1"/></fixed>
  </tendon>
  <actuator>
    <position class="arm" joint="waist"/>
    <position class="arm" joint="shoulder"/>
    <position class="arm" joint="elbow"/>
    <position class="arm" joint="forearm" kp="3750" kv="49"/>
    <position class="arm" joint="wrist" kp="3750" kv="49"/>
    <position class="arm" joint="flange" kp="3750" kv="49"/>
    <position tendon="opening" kp="800" ctrlrange="0 0.064" forcerange="-10 10"/>
  </actuator>
</mujoco>
