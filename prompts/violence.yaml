# Violence in films, news and street footage. The categories are those of XD-Violence.
anomalies:
  Fighting:
    - People are fighting
    - A person punches another person
    - A person kicks someone
    - Two people are wrestling on the ground
    - People are fighting with swords or sticks
    - Players brawl during a game
  Shooting:
    - A person is firing a gun
    - A person points a gun at someone
    - Soldiers exchange gunfire
    - A muzzle flash comes from a rifle
    - A person is shot and falls to the ground
  Riot:
    - A crowd is rioting in the street
    - Protesters clash with riot police
    - Rioters throw stones and bottles
    - People run from clouds of tear gas
    - A mob overturns and burns things in the street
  Abuse:
    - A person strangles someone
    - A tied-up person is being beaten
    - A person drags a struggling victim
    - A wounded person is covered in blood
  CarAccident:
    - Two cars crash into each other
    - A car flips over
    - A vehicle hits a pedestrian
    - A car skids off the road
    - A truck smashes into another vehicle
  Explosion:
    - An explosion throws up a fireball
    - A building blows up
    - A vehicle explodes in flames
    - A blast sends dust and debris flying
    - Something is on fire
normal:
  - People are having a conversation
  - People are playing a sport
  - A crowd is watching a show
  - People are dancing
  - Traffic is moving normally
  - A quiet landscape
