/** Tries rows against a table's constraints and views without storing them. */
@NullMarked
package io.cdcwriter.internal.dryrun;

import org.jspecify.annotations.NullMarked;
