from bench import pause, peer

peer.note_absence()
pause.main()
