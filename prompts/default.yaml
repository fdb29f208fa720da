# A general dictionary for fixed cameras, indoors and out. docs/prompts.md explains the format.
anomalies:
  Fire:
    - Something is on fire
    - A building is burning with large flames
    - A vehicle is on fire
    - Thick smoke fills the air
    - A person sets fire to something
  Explosion:
    - An explosion throws up a fireball
    - A blast sends dust and debris flying
  Crash:
    - Two cars crash into each other
    - A vehicle hits a pedestrian
    - A motorcycle crashes and the rider falls
    - A vehicle has overturned
    - A car smashes into a wall or a pole
  Fighting:
    - People are fighting
    - A person punches another person
    - A person kicks someone
    - Two people are wrestling on the ground
    - A group of people beat someone up
    - A person grabs and pushes another person
  Weapon:
    - A person is pointing a gun
    - A person is shooting at someone
    - A person threatens someone with a knife
  Theft:
    - A person in a mask is threatening someone
    - A person snatches a bag and runs
    - A person forces open a door or a window
    - A person is breaking into a car
    - A person hides something under their clothes
  Vandalism:
    - A person smashes a window
    - A person is kicking and damaging property
  Fall:
    - A person is falling down
    - A person is lying on the floor
    - A person has collapsed on the ground
  Panic:
    - People run away in panic
    - A crowd is rioting in the street
normal:
  - People are walking calmly
  - People are standing and talking
  - A person is sitting down
  - Traffic is moving normally
  - Cars are parked
  - Customers are shopping
  - An empty place where nothing is happening
