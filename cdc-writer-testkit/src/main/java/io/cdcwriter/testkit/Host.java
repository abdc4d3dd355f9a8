package io.cdcwriter.testkit;

import java.io.IOException;
import java.util.List;

/** A way to run servers on this machine. What it returns has not been started. */
interface Host {
  /** Whether this version can be had as a full server. */
  boolean hasFullServer(String version);

  Engine single(String version) throws IOException;

  /** Adds a coordinator and then the replicas, so that the caller can close them if this fails. */
  void cluster(String version, int replicas, List<Engine> engines) throws IOException;

  /** Says what to do when a server does not start. */
  String advice();
}
