// Tells the server the reader's time zone. The server shows times in it, and stores it with each of their decisions.
document.cookie = `paraphe_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;
