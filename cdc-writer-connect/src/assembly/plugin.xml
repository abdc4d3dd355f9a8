<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>plugin</id>
  <formats>
    <format>zip</format>
  </formats>
  <baseDirectory>cdc-writer</baseDirectory>
  <dependencySets>
    <dependencySet>
      <scope>runtime</scope>
      <includes>
        <!-- The worker supplies Kafka and SLF4J, and our jars hold what they need of the other libraries. -->
        <include>io.cdcwriter:*:jar</include>
        <include>at.yawk.lz4:lz4-java</include>
        <include>com.fasterxml.jackson.core:jackson-core</include>
        <include>com.github.ben-manes.caffeine:caffeine</include>
        <include>com.github.luben:zstd-jni</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
