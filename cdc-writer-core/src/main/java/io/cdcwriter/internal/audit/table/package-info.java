/** The table under audit. */
@NullMarked
package io.cdcwriter.internal.audit.table;

import org.jspecify.annotations.NullMarked;
