package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcwriter.testkit.ClickHouseServer;
import java.io.ByteArrayInputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;

/** What a command did. It runs in this JVM, against the tests' ClickHouse. */
record Run(int exitCode, String out, String err) {
  static Run of(String... args) {
    return withInput("", args);
  }

  static Run withInput(String input, String... args) {
    return with(env(), input.getBytes(UTF_8), args);
  }

  static Run with(Map<String, String> env, byte[] input, String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Shell shell =
        new Shell(
            env,
            new ByteArrayInputStream(input),
            new PrintWriter(out),
            new PrintWriter(err),
            false);
    return new Run(Cli.run(shell, args), out.toString(), err.toString());
  }

  /** Reads the output, which must be one JSON value and nothing else. */
  JsonNode json() {
    try {
      return new ObjectMapper()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .readValue(out, JsonNode.class);
    } catch (JsonProcessingException e) {
      throw new AssertionError(toString(), e);
    }
  }

  static Map<String, String> env() {
    ClickHouseServer server = ClickHouseServer.shared();
    return Map.of(
        "CLICKHOUSE_URL", server.url(),
        "CLICKHOUSE_USER", server.user(),
        "CLICKHOUSE_PASSWORD", server.password());
  }
}
