# A bench with two sizes of cube and a few names of its own. docs/settings.md lists every setting.
format: 1

points: /camera/depth_registered/points
target_frame: base_link
workspace: [0.15, 0.65, -0.35, 0.35]
viewpoint: opposite
block_size: [0.025, 0.038]
tool_offset: 0.1

catalogue:
  - name: battery
    aliases: [cell]
    colour: yellow
    size: 0.038
  - name: sensor
    colour: [20, 140, 150]
  - name: spare
    tag: 7
    tag_family: apriltag_36h11
