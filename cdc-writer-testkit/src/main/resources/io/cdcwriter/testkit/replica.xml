<interserver_http_host>@HOST@</interserver_http_host>
<display_name>@REPLICA@</display_name>
<!-- A container may come back at another address. -->
<disable_internal_dns_cache>1</disable_internal_dns_cache>
<macros><cluster>main</cluster><shard>1</shard><replica>@REPLICA@</replica></macros>
<query_log><database>system</database><table>query_log</table></query_log>
<zookeeper>
  <node>@COORDINATOR@</node>
  <session_timeout_ms>5000</session_timeout_ms>
  <operation_timeout_ms>5000</operation_timeout_ms>
</zookeeper>
<merge_tree>
  <zookeeper_session_expiration_check_period>1</zookeeper_session_expiration_check_period>
</merge_tree>
<remote_servers>
  <main><shard><internal_replication>true</internal_replication>@REPLICAS@</shard></main>
  <shards>@SHARDS@</shards>
</remote_servers>
