package io.cdcwriter.testkit.harness;

import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;

/** The server or the replicas of one trial, with its database. Closing drops that. */
interface Servers extends AutoCloseable {
  /** Returns the database as each server sees it. */
  List<TestDatabase> databases();

  boolean areReplicas();

  /** Returns a proxy in front of the servers, all of which then take requests. */
  FaultProxy newProxy();

  /** Returns a fault that chooses the server, and lets the given one handle what that takes. */
  Fault routed(Fault fault);

  /** Names the server of the latest request, as words to append in a story. */
  String place();

  /** Ends every disruption, and waits until each server has every row. */
  void sync();

  @Override
  void close();
}
