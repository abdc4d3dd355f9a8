/**
 * Drives a pipeline through generated changes and faults, and compares what ClickHouse holds with a
 * model. Start at {@link io.cdcwriter.testkit.harness.Harness}.
 */
@NullMarked
package io.cdcwriter.testkit.harness;

import org.jspecify.annotations.NullMarked;
