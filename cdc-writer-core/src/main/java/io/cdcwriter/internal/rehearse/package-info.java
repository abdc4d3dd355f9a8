/** Tries rows against a table's constraints and views without storing them. */
@NullMarked
package io.cdcwriter.internal.rehearse;

import org.jspecify.annotations.NullMarked;
