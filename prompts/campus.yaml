# What does not belong in a pedestrian area, such as the walkways of a campus.
anomalies:
  Vehicle:
    - A person rides a bicycle among pedestrians
    - A person rides a motorbike on the walkway
    - A car drives along a footpath
    - A van drives through a pedestrian area
    - A person drives a small cart on the walkway
  Skating:
    - A person rides a skateboard
    - A person rides a scooter
    - A person is on roller skates
  Running:
    - A person is running
    - A person chases another person
    - People run away in panic
  Jumping:
    - A person jumps in the air
    - A person climbs over a railing
  Fighting:
    - People are fighting
    - A person pushes another person
    - A person swings a stick at someone
  Theft:
    - A person snatches a bag and runs
  Throwing:
    - A person throws a bag in the air
    - A person scatters litter on the ground
  Fall:
    - A person is falling down
    - A person is lying on the ground
  Object:
    - A person pushes a trolley along the walkway
    - A bag is left unattended on the ground
  Fire:
    - Something is on fire
    - Thick smoke fills the air
normal:
  - Students are walking along a path
  - People are standing and talking
  - A person is sitting on a bench
  - A person walks with a bag or an umbrella
  - An empty square
