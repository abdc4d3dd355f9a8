/**
 * Follows changes of a source's schema. What they do to the mirrors is kept as a log of renames by
 * version, so an event that comes late or again still finds the table and the columns that it
 * belongs to.
 */
@NullMarked
package io.cdcwriter.connect.internal.evolution;

import org.jspecify.annotations.NullMarked;
