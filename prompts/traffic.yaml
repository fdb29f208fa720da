# Incidents on roads, for roadside and dashboard cameras.
anomalies:
  Crash:
    - Two cars crash into each other
    - A car runs into the back of another
    - A truck smashes into a car
    - A car hits the roadside barrier
    - A vehicle has overturned
    - Several vehicles have piled up
    - A motorcycle crashes and the rider falls
    - A vehicle hits a pedestrian
    - A vehicle hits a cyclist
    - A wrecked car stands in the road
  LossOfControl:
    - A car skids and spins across the road
    - A vehicle runs off the road
  IllegalDriving:
    - A car drives the wrong way against traffic
    - A car makes a U-turn across the lanes
    - A car reverses on the motorway
    - A car drives on the pavement
    - A car runs a red light
  Obstruction:
    - A broken-down vehicle blocks a lane
    - A car is stopped on the hard shoulder
    - A fallen tree blocks the road
    - The road is flooded
  Spill:
    - Cargo falls off a truck
    - Debris is scattered over the road
    - A loose wheel rolls across the road
  Pedestrian:
    - A person walks on the motorway
    - A person runs across the road between cars
    - A person is lying in the road
    - An animal runs onto the road
  Fire:
    - A vehicle is on fire
    - Thick smoke rises from the road
normal:
  - Traffic is moving normally
  - Cars wait at a red light
  - People use a pedestrian crossing
  - Slow traffic queues in its lanes
  - An empty road
