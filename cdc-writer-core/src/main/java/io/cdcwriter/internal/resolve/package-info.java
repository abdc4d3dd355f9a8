/** Turns changes that depend on earlier rows into whole rows and tombstones. */
@NullMarked
package io.cdcwriter.internal.resolve;

import org.jspecify.annotations.NullMarked;
