<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.cdcwriter</groupId>
    <artifactId>cdc-writer-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <!--
    DebeziumWriter needs Kafka's connect-api, and Debezium runs only on the version that it brings. Maven takes the version that
    is nearest to the application, so this pom puts ours one step further away. Gradle takes the highest, so ours is a low one.
  -->
  <artifactId>cdc-writer-kafka-api</artifactId>
  <packaging>pom</packaging>
  <description>Kafka's connect-api, for applications that bring none</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-api</artifactId>
      <version>3.9.2</version>
    </dependency>
  </dependencies>
</project>
