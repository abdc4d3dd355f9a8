package io.cdcwriter.testkit;

/** A private server that a test may crash. See {@link ClickHouseServer#startKillable()}. */
public final class KillableServer extends ClickHouseServer implements AutoCloseable {
  private final Engine engine;
  private volatile boolean running = true;

  KillableServer(Engine engine) {
    super("http://" + ServerConfig.LOOPBACK + ":" + engine.port(), "default", "");
    this.engine = engine;
  }

  /** Sends SIGKILL and waits until the server is gone. Does nothing if it is down. */
  public void kill() {
    running = false;
    engine.kill();
  }

  /** Starts it again on the same port and data, and waits until it answers. */
  public void start() {
    engine.start();
    awaitReady();
    running = true;
  }

  /** False from {@link #kill()} until {@link #start()} has returned, and after closing. */
  public boolean isRunning() {
    return running;
  }

  /** Ends the server and removes its data. */
  @Override
  public void close() {
    running = false;
    engine.close();
  }
}
