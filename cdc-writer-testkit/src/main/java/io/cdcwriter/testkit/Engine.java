package io.cdcwriter.testkit;

/** A server process that we own. It listens on loopback and ends when this JVM does. */
interface Engine extends AutoCloseable {
  int port();

  /** Starts the process on the same port and data as before. It may not be ready on return. */
  void start();

  /** Sends SIGKILL and waits for the process to end. */
  void kill();

  /** Ends the process and removes its data. */
  @Override
  void close();
}
