package io.cdcwriter.connect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.metadata.authorizer.StandardAuthorizer;
import org.apache.kafka.metadata.storage.Formatter;

/**
 * A broker and two distributed Connect workers with the plugin archive, all on loopback. Connectors
 * log in as {@link #SINK}, who may do only what an ACL allows; all other clients may do anything.
 */
final class KafkaCluster implements AutoCloseable {
  static final String SINK = "User:sink";

  private static final String LOGIN = PlainLoginModule.class.getName() + " required ";
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Path directory;
  private final HttpClient http = HttpClient.newHttpClient();
  private final List<ChildJvm> processes = new ArrayList<>();
  private final Map<String, ChildJvm> workers = new LinkedHashMap<>();
  private String bootstrap;
  private String guarded;

  KafkaCluster(Path directory) {
    this.directory = directory;
  }

  void start() throws Exception {
    List<String> addresses = freeAddresses(5);
    bootstrap = addresses.get(0);
    guarded = addresses.get(1);
    startBroker(addresses.get(2));
    installPlugin();
    for (String address : addresses.subList(3, 5)) {
      startWorker(address);
    }
    for (String worker : workers.keySet()) {
      Await.until(
          worker + " is up", () -> send(worker, "GET", "/health", null).statusCode() == 200);
    }
  }

  String bootstrap() {
    return bootstrap;
  }

  private void startBroker(String controller) throws Exception {
    String logs = directory.resolve("logs").toString();
    new Formatter()
        .setNodeId(1)
        .setClusterId(Uuid.randomUuid().toString())
        .setControllerListenerName("CONTROLLER")
        .setMetadataLogDirectory(logs)
        .addDirectory(logs)
        .run();
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put(
        "listeners",
        "PLAINTEXT://%s,SASL_PLAINTEXT://%s,CONTROLLER://%s"
            .formatted(bootstrap, guarded, controller));
    settings.put(
        "listener.security.protocol.map",
        "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT");
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("log.dirs", logs);
    settings.put("offsets.topic.replication.factor", "1");
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("authorizer.class.name", StandardAuthorizer.class.getName());
    settings.put("super.users", "User:ANONYMOUS");
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put(
        "listener.name.sasl_plaintext.plain.sasl.jaas.config", LOGIN + "user_sink=\"test\";");
    launch("broker", "kafka.Kafka", settings);
  }

  private void installPlugin() throws IOException {
    Path plugin = Files.createDirectories(directory.resolve("plugins/cdc-writer"));
    try (FileSystem zip = FileSystems.newFileSystem(Path.of(System.getProperty("plugin.archive")));
        Stream<Path> jars = Files.list(zip.getPath("cdc-writer"))) {
      for (Path jar : jars.toList()) {
        Files.copy(jar, plugin.resolve(jar.getFileName().toString()));
      }
    }
  }

  private void startWorker(String address) throws IOException {
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put("bootstrap.servers", bootstrap);
    settings.put("listeners", "http://" + address);
    settings.put("group.id", "workers");
    settings.put("plugin.path", directory.resolve("plugins").toString());
    settings.put("plugin.discovery", "service_load");
    settings.put("key.converter", "org.apache.kafka.connect.json.JsonConverter");
    settings.put("value.converter", "org.apache.kafka.connect.json.JsonConverter");
    for (String store : List.of("config", "offset", "status")) {
      settings.put(store + ".storage.topic", "connect-" + store);
      settings.put(store + ".storage.replication.factor", "1");
    }
    for (String client : List.of("consumer.", "producer.", "admin.")) {
      settings.put(client + "bootstrap.servers", guarded);
      settings.put(client + "security.protocol", "SASL_PLAINTEXT");
      settings.put(client + "sasl.mechanism", "PLAIN");
      settings.put(client + "sasl.jaas.config", LOGIN + "username=\"sink\" password=\"test\";");
    }
    settings.put("offset.storage.partitions", "1");
    settings.put("status.storage.partitions", "1");
    settings.put("offset.flush.interval.ms", "2000");
    settings.put("scheduled.rebalance.max.delay.ms", "0");
    settings.put("consumer.session.timeout.ms", "10000");
    settings.put("consumer.heartbeat.interval.ms", "1000");
    workers.put(
        address,
        launch(
            "worker-" + processes.size(),
            "org.apache.kafka.connect.cli.ConnectDistributed",
            settings));
  }

  private ChildJvm launch(String name, String mainClass, Map<String, String> settings)
      throws IOException {
    Properties properties = new Properties();
    properties.putAll(settings);
    Path file = directory.resolve(name + ".properties");
    try (Writer out = Files.newBufferedWriter(file)) {
      properties.store(out, null);
    }
    // Whatever the sink needs must come from the archive.
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(
                entry ->
                    entry.endsWith("test-classes")
                        || (entry.endsWith(".jar")
                            && !Path.of(entry)
                                .getFileName()
                                .toString()
                                .matches("(cdc-writer|debezium|client-v2|clickhouse|httpc).*")))
            .collect(Collectors.joining(File.pathSeparator));
    ChildJvm process = new ChildJvm(name, classPath, mainClass, file.toString());
    processes.add(process);
    return process;
  }

  HttpResponse<String> putConnector(String name, Map<String, String> settings) throws Exception {
    return send(anyWorker(), "PUT", "/connectors/" + name + "/config", settings);
  }

  /** Returns the address of the worker of each of the connector's running tasks. */
  List<String> runningTasks(String connector) throws Exception {
    List<String> addresses = new ArrayList<>();
    String status = send(anyWorker(), "GET", "/connectors/" + connector + "/status", null).body();
    for (JsonNode task : JSON.readTree(status).path("tasks")) {
      if (task.path("state").asText().equals("FAILED")) {
        throw new AssertionError(task.path("trace").asText());
      }
      if (task.path("state").asText().equals("RUNNING")) {
        addresses.add(task.path("worker_id").asText());
      }
    }
    return addresses;
  }

  List<String> workers() {
    return List.copyOf(workers.keySet());
  }

  void addWorker() throws Exception {
    String address = freeAddresses(1).get(0);
    startWorker(address);
    Await.until(
        address + " is up", () -> send(address, "GET", "/health", null).statusCode() == 200);
  }

  void killWorker(String address) {
    workers.remove(address).kill();
  }

  private String anyWorker() {
    return workers.keySet().iterator().next();
  }

  private HttpResponse<String> send(String worker, String method, String path, Object body)
      throws Exception {
    workers.get(worker).requireAlive();
    return http.send(
        HttpRequest.newBuilder(URI.create("http://" + worker + path))
            .timeout(Duration.ofMinutes(2))
            .header("Content-Type", "application/json")
            .method(
                method,
                body == null
                    ? HttpRequest.BodyPublishers.noBody()
                    : HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body)))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private static List<String> freeAddresses(int count) throws IOException {
    List<ServerSocket> sockets = new ArrayList<>();
    try {
      while (sockets.size() < count) {
        sockets.add(new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1})));
      }
      return sockets.stream().map(socket -> "127.0.0.1:" + socket.getLocalPort()).toList();
    } finally {
      for (ServerSocket socket : sockets) {
        socket.close();
      }
    }
  }

  @Override
  public void close() {
    processes.forEach(ChildJvm::kill);
  }
}
