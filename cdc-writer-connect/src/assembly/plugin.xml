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
      <excludes>
        <!-- The worker supplies it. -->
        <exclude>org.slf4j:slf4j-api</exclude>
        <!-- Our jar holds what it needs of these. -->
        <exclude>io.debezium:debezium-ddl-parser</exclude>
        <exclude>org.antlr:antlr4-runtime</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
