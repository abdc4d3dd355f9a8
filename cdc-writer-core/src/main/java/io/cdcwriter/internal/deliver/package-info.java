/** Gets one table's changes stored, in order, or stops. */
@NullMarked
package io.cdcwriter.internal.deliver;

import org.jspecify.annotations.NullMarked;
