/** Starts a verify, an explain, a repair or a migration. The write path does not use it. */
@NullMarked
package io.cdcwriter.internal.audit;

import org.jspecify.annotations.NullMarked;
