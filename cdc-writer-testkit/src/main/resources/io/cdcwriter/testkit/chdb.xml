<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port>@HTTP_PORT@</http_port>
  <tcp_port>@TCP_PORT@</tcp_port>
  <users_config>users.xml</users_config>
  <zookeeper><implementation>testkeeper</implementation></zookeeper>
  @ROLE@
</clickhouse>
