<?xml version="1.0"?>
<allocations>
  <queue name="root">
    <queue name="default">
      <weight>1</weight>
    </queue>
    <queue name="team">
      <queue name="adhoc">
        <weight>1</weight>
      </queue>
      <queue name="etl">
        <maxAMShare>0.05</maxAMShare>
        <weight>2</weight>
      </queue>
    </queue>
  </queue>
</allocations>
