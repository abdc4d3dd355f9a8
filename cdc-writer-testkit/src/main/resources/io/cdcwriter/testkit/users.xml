<clickhouse>
  <profiles>
    <default/>
    <pinned>
      <async_insert>1</async_insert>
      <constraints><async_insert><readonly/></async_insert></constraints>
    </pinned>
  </profiles>
  <quotas><default/></quotas>
  <users>
    <default>
      <password/>
      <networks><ip>@CLIENTS@</ip></networks>
      <profile>default</profile>
      <quota>default</quota>
      <access_management>1</access_management>
    </default>
    <inserter>
      <password>pw</password>
      <networks><ip>@CLIENTS@</ip></networks>
      <profile>default</profile>
      <quota>default</quota>
      <grants><query>GRANT SELECT, INSERT ON *.*</query></grants>
    </inserter>
    <pinned>
      <password>pw</password>
      <networks><ip>@CLIENTS@</ip></networks>
      <profile>pinned</profile>
      <quota>default</quota>
    </pinned>
    <partial>
      <password>pw</password>
      <networks><ip>@CLIENTS@</ip></networks>
      <profile>default</profile>
      <quota>default</quota>
      <grants><query>GRANT SELECT(id), INSERT(id) ON partial.t</query></grants>
    </partial>
    <least>
      <password>pw</password>
      <networks><ip>@CLIENTS@</ip></networks>
      <profile>default</profile>
      <quota>default</quota>
      <grants>
        <query>GRANT INSERT, SELECT(s) ON least.log</query>
        <query>GRANT TABLE ENGINE ON MergeTree</query>
        <query>GRANT TABLE ENGINE ON ReplacingMergeTree</query>
        <query>GRANT SHOW TABLES, SHOW COLUMNS ON least.view</query>
        <query>GRANT SHOW TABLES, SHOW COLUMNS ON least.copy</query>
        <query>GRANT INSERT, SELECT, ALTER ADD COLUMN, ALTER MODIFY COLUMN, CREATE TABLE ON least.t</query>
        <query>GRANT CREATE TABLE, INSERT, SELECT ON least._cdc_writer_state</query>
      </grants>
    </least>
  </users>
</clickhouse>
