/** Reads Debezium events and their values. */
@NullMarked
package io.cdcwriter.connect.internal.event;

import org.jspecify.annotations.NullMarked;
