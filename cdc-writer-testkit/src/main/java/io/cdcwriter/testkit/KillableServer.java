package io.cdcwriter.testkit;

/** A private server that a test may crash. See {@link ClickHouseServer#startKillable()}. */
public final class KillableServer extends ClickHouseServer implements AutoCloseable {
  private final Engine engine;

  KillableServer(Engine engine) {
    super(engine);
    this.engine = engine;
  }

  /** Sends SIGKILL and waits until the server is gone. Does nothing if it is down. */
  public void kill() {
    engine.kill();
  }

  /** Starts it again on the same port and data, and waits until it answers. */
  public void start() {
    engine.start();
    awaitReady();
  }

  /** Ends the server and removes its data. */
  @Override
  public void close() {
    engine.close();
  }
}
