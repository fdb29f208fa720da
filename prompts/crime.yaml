# Crime as surveillance cameras see it. The categories are those of UCF-Crime.
anomalies:
  Abuse:
    - An adult hits a child or an elderly person
    - A person kicks an animal
  Arrest:
    - Police officers pin a suspect to the ground
    - A police officer handcuffs a person
  Arson:
    - Something is on fire
    - A person pours fuel and sets it alight
    - A parked car is burning
  Assault:
    - A person attacks someone from behind
    - A group of people beat someone up
  Burglary:
    - A person forces open a door or a window
    - A masked intruder searches a room
    - A person climbs over a fence at night
  Explosion:
    - An explosion throws up a fireball
    - A blast fills the air with smoke and debris
  Fighting:
    - People are fighting
    - A person punches another person
    - Two people are wrestling on the ground
  RoadAccidents:
    - Two cars crash into each other
    - A vehicle hits a pedestrian
    - A motorcycle crashes and the rider falls
  Robbery:
    - A person in a mask is threatening someone
    - A person threatens someone with a knife
    - A person snatches a bag and runs
  Shooting:
    - A person is pointing a gun
    - A person is shot and falls to the ground
  Shoplifting:
    - A person hides something under their clothes
  Stealing:
    - A person is breaking into a car
    - A thief takes a parked motorcycle
  Vandalism:
    - A person smashes a window
    - A person is kicking and damaging property
normal:
  - People are walking calmly
  - People are standing and talking
  - Traffic is moving normally
  - Cars are parked
  - A customer pays at the counter
  - An empty place where nothing is happening
