/** Writes events into the tables that mirror the source's. */
@NullMarked
package io.cdcwriter.connect.internal.mirror;

import org.jspecify.annotations.NullMarked;
