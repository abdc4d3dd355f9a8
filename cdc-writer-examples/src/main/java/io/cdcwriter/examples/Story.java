package io.cdcwriter.examples;

import io.cdcwriter.testkit.TestDatabase;

/** One part of the demo. */
interface Story {
  /** Plays in an empty database. Every figure that it shows is read back from the server. */
  void play(TestDatabase db, Narrator say);
}
