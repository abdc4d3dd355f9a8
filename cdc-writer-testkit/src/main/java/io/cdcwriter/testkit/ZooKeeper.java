package io.cdcwriter.testkit;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Apache ZooKeeper in a JVM of its own, so that it can be killed and its log stays out of ours. */
final class ZooKeeper {
  private static final String MAIN = "org.apache.zookeeper.server.ZooKeeperServerMain";

  private ZooKeeper() {}

  static Engine engine(String python, int port) throws IOException {
    String classPath =
        Stream.of(
                MAIN,
                "org.apache.jute.Record",
                "org.apache.commons.io.IOUtils",
                "org.slf4j.Logger",
                "com.codahale.metrics.Reservoir",
                "org.xerial.snappy.SnappyInputStream")
            .map(ZooKeeper::jarOf)
            .collect(Collectors.joining(File.pathSeparator));
    List<String> program =
        List.of(
            "command",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx512m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            classPath,
            MAIN,
            "./zoo.cfg");
    String config = ServerConfig.resource("zoo.cfg").replace("@PORT@", Integer.toString(port));
    return new ProcessEngine(python, port, program, Map.of("zoo.cfg", config));
  }

  private static String jarOf(String className) {
    try {
      Class<?> type = Class.forName(className, false, ZooKeeper.class.getClassLoader());
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    } catch (ClassNotFoundException | URISyntaxException e) {
      throw new IllegalStateException("ZooKeeper needs " + className + " on the class path", e);
    }
  }
}
