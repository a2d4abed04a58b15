@echo off
rem Packaged in codex-path, for PowerShell and cmd. A batch file cuts arguments short, so the patch comes on stdin.
setlocal
set CODEX_HOME=nul
"%~dp0..\bin\codex.exe" apply-patch
