package io.cdcwriter.testkit.harness;

import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;

/** One server, with tables that have no replicas. */
record SingleServer(TestDatabase db) implements Servers {
  @Override
  public List<TestDatabase> databases() {
    return List.of(db);
  }

  @Override
  public boolean areReplicas() {
    return false;
  }

  @Override
  public FaultProxy newProxy() {
    return FaultProxy.to(db.url());
  }

  @Override
  public Fault routed(Fault fault) {
    return fault;
  }

  @Override
  public String place() {
    return "";
  }

  @Override
  public void sync() {}

  @Override
  public void close() {
    db.close();
  }
}
