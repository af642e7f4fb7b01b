// The server words times in the reader's zone, and keeps that zone with each of their decisions.
document.cookie = `paraphe_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;
