<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.cdcwriter</groupId>
    <artifactId>cdc-writer-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>cdc-writer-connect</artifactId>
  <description>Debezium events as changes, and a Kafka Connect sink</description>

  <properties>
    <module.name>io.cdcwriter.connect</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.cdcwriter</groupId>
      <artifactId>cdc-writer-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.cdcwriter</groupId>
      <artifactId>cdc-writer-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
