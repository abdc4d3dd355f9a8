package io.cdcwriter.connect;

import io.cdcwriter.connect.internal.event.Placeholder;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Makes Debezium events for the table {@code t}. JSON is written with single quotes. */
final class Source {
  static final String LARGE = "'" + Placeholder.DEFAULT + "'";
  static final String TEXT = "'field':'s','type':'string'";

  private String server = "shop";
  private String table = "t";
  private List<String> fields;
  private String position = "";
  private String snapshot = "null";
  private boolean keyed = true;
  private long emitted = 1_800_000_000_000L;

  /** Takes the schemas of the fields beside {@code id}. */
  Source(String... fields) {
    this.fields = List.of(fields);
  }

  Source fields(String... fields) {
    this.fields = List.of(fields);
    return this;
  }

  Source server(String server) {
    this.server = server;
    return this;
  }

  Source table(String table) {
    this.table = table;
    return this;
  }

  Source keyless() {
    keyed = false;
    return this;
  }

  /** Sets the members of the source block that name the connector and the position. */
  Source at(String position) {
    this.position = position;
    snapshot = "null";
    return this;
  }

  Source postgres(long lsn) {
    return postgres(lsn, lsn);
  }

  Source postgres(Long previousCommit, long lsn) {
    String commit = previousCommit == null ? "null" : "\\'" + previousCommit + "\\'";
    return at(
        "'connector':'postgresql','txId':"
            + lsn
            + ",'sequence':'["
            + commit
            + ",\\'"
            + lsn
            + "\\']'");
  }

  Source mysql(int serverId, String gtid, int file, long pos, int row) {
    return at(
        "'connector':'mysql','server_id':"
            + serverId
            + ",'gtid':"
            + (gtid == null ? "null" : "'" + gtid + "'")
            + ",'file':'binlog.00000"
            + file
            + "','pos':"
            + pos
            + ",'row':"
            + row);
  }

  Source also(String members) {
    position += "," + members;
    return this;
  }

  /** Sets {@code source.snapshot}. */
  Source marked(String marker) {
    snapshot = "'" + marker + "'";
    return this;
  }

  JsonEvent read(String marker, long id, String values) {
    return marked(marker).event("r", id, "null", row(id, values), Map.of());
  }

  JsonEvent create(long id, String values) {
    return event("c", id, "null", row(id, values), Map.of());
  }

  JsonEvent update(long id, String values) {
    return event("u", id, "null", row(id, values), Map.of());
  }

  JsonEvent delete(long id) {
    return event("d", id, row(id, ""), "null", Map.of());
  }

  JsonEvent truncate() {
    return new JsonEvent(null, event("t", 0, "null", "null", Map.of()).value(), Map.of());
  }

  /** A MySQL schema event that names no table. */
  JsonEvent databaseDdl() {
    String value =
        "{'schema':{'type':'struct','name':'io.debezium.connector.mysql.SchemaChangeValue'},"
            + "'payload':{'ts_ms':%s,'ddl':'USE db','source':{'name':'%s','snapshot':%s,%s}}}";
    return new JsonEvent(
        null, json(value.formatted(++emitted, server, snapshot, position)), Map.of());
  }

  /** A statement that was run in the database {@code db}. */
  JsonEvent ddl(String statement) {
    String value =
        "{'schema':{'type':'struct','name':'io.debezium.connector.mysql.SchemaChangeValue'},'payload':"
            + "{'ts_ms':%s,'databaseName':'db','ddl':'%s','source':{'name':'%s','db':'db',%s}}}";
    return new JsonEvent(
        null, json(value.formatted(++emitted, statement, server, position)), Map.of());
  }

  /** The delete and the create by which Debezium sends a change of key. */
  List<JsonEvent> move(long from, long to, String values) {
    return List.of(
        event("d", from, row(from, ""), "null", Map.of("__debezium.newkey", json(row(to, "")))),
        event("c", to, "null", row(to, values), Map.of("__debezium.oldkey", json(row(from, "")))));
  }

  JsonEvent event(String op, long id, String before, String after, Map<String, String> headers) {
    StringJoiner schemas = new StringJoiner("},{", "[{", "}]").add("'field':'id','type':'int64'");
    fields.forEach(schemas::add);
    String value =
        "{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':"
            + schemas
            + "}]},'payload':{'op':'"
            + op
            + "','ts_ms':"
            + ++emitted
            + ",'before':"
            + before
            + ",'after':"
            + after
            + ",'source':{'name':'"
            + server
            + "','db':'db','table':'"
            + table
            + "','snapshot':"
            + snapshot
            + ","
            + position
            + "}}}";
    return new JsonEvent(keyed ? json(row(id, "")) : null, json(value), headers);
  }

  static JsonEvent keyedBy(String fields, JsonEvent event) {
    return new JsonEvent(json("{" + fields + "}"), event.value(), event.headers());
  }

  static String row(long id, String values) {
    return "{'id':" + id + (values.isEmpty() ? "" : "," + values) + "}";
  }

  static String json(String singleQuoted) {
    return singleQuoted.replace('\'', '"');
  }
}
