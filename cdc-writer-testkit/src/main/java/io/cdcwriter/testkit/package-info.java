/** A real ClickHouse for tests, and a proxy that injects faults in front of it. */
@NullMarked
package io.cdcwriter.testkit;

import org.jspecify.annotations.NullMarked;
