@echo off
rem Packaged in codex-path, for PowerShell and cmd. A batch file cuts arguments short, so the patch comes on stdin.
setlocal
set CODEX_HOME=nul
set DO_NOT_TRACK=1
"%~dp0..\bin\codex.exe" apply-patch
